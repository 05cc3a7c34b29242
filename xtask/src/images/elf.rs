//! The one fact about a program that ldd does not give: it calls a program that needs just the loader static too.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const MAGIC_64_BIT_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
const PT_INTERP: u64 = 3;

/// Whether it names no loader, and so runs with no library.
pub fn is_static(program: &Path) -> Result<bool> {
    let unreadable = || format!("cannot read {}", program.display());
    let file = File::open(program).with_context(unreadable)?;
    let number = |offset: u64, length: usize| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes[..length], offset).with_context(unreadable)?;
        anyhow::Ok(u64::from_le_bytes(bytes))
    };
    ensure!(
        number(0, 6)?.to_le_bytes().starts_with(MAGIC_64_BIT_LITTLE_ENDIAN),
        "{} is a script or a foreign program, which an image cannot run. Put the real program on PATH",
        program.display()
    );
    let (first_header, header_size, headers) = (number(0x20, 8)?, number(0x36, 2)?, number(0x38, 2)?);
    for index in 0..headers {
        if number(first_header + index * header_size, 4)? == PT_INTERP {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn only_a_program_without_a_loader_is_static() {
        let folder = tempfile::tempdir().unwrap();
        let (source, program) = (folder.path().join("main.c"), folder.path().join("main"));
        std::fs::write(&source, "int main(void) { return 0; }").unwrap();
        for (flag, expected) in [("-static-pie", true), ("-pie", false)] {
            let built = Command::new("cc").args([flag, "-fPIE", "-o"]).args([&program, &source]).status().unwrap();
            assert!(built.success());
            assert_eq!(is_static(&program).unwrap(), expected, "{flag}");
        }
        assert!(is_static(&source).unwrap_err().to_string().contains("is a script"));
    }
}
