//! Archives from publishers that are not trusted.

use std::io::Read;

use fitout_source::{Chart, ChartError};
use flate2::{Compression, write::GzEncoder};
use tar::{EntryType, Header};

const METADATA: &[u8] = b"\xef\xbb\xbfname: a\r\nversion: 1.0\r\nappVersion: 1.10\r\n";

/// The names are written as they are, which the tar crate would refuse for some.
fn package(entries: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, kind, content) in [("a/Chart.yaml", EntryType::Regular, METADATA)].iter().chain(entries) {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, *content).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn an_archive_is_read_as_helm_reads_it() {
    let chart = Chart::from_package(&package(&[
        ("pax_global_header", EntryType::XGlobalHeader, b""),
        ("a/templates/", EntryType::Directory, b""),
        ("a\\templates\\system:reader.yaml", EntryType::Regular, b"x"),
        ("a/.helmignore", EntryType::Regular, b"*.yaml"),
    ]))
    .unwrap();
    assert_eq!(Vec::from_iter(chart.files().keys()), ["Chart.yaml", "templates/system:reader.yaml"]);
    let metadata = chart.metadata().unwrap();
    assert_eq!((&*metadata.version, metadata.app_version.as_deref()), ("1.0", Some("1.10")));
}

#[test]
fn nothing_in_an_archive_leaves_the_chart() {
    let files = ["a/../../x", "/etc/x", "../x", "a//x", "x", "a/C:/x"].map(|name| (name, EntryType::Regular));
    let others = [EntryType::Symlink, EntryType::Link, EntryType::Fifo].map(|kind| ("a/x", kind));
    for (name, kind) in files.into_iter().chain(others) {
        let read = Chart::from_package(&package(&[(name, kind, b"")]));
        assert!(matches!(read, Err(ChartError::UnsafePath(_))), "{name} {kind:?}: {read:?}");
    }
}

#[test]
fn a_bomb_is_refused_even_inside_subcharts() {
    let subchart = package(&[("a/zeros", EntryType::Regular, &vec![0; 1 << 20])]);
    let names = Vec::from_iter((0..17).map(|at| format!("a/charts/sub-{at}.tgz")));
    let entries = Vec::from_iter(names.iter().map(|name| (&**name, EntryType::Regular, &*subchart)));
    assert!(Chart::from_package(&package(&entries[..1])).is_ok());
    let nested = package(&[("a/charts/outer.tgz", EntryType::Regular, &package(&entries))]);
    assert!(matches!(Chart::from_package(&nested), Err(ChartError::TooLarge)));

    let many = package(&vec![("a/empty/", EntryType::Directory, &b""[..]); 10_000]);
    assert!(matches!(Chart::from_package(&many), Err(ChartError::TooManyFiles(_))));

    // The header alone tells.
    let mut header = Header::new_gnu();
    header.set_size(1 << 40);
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.append_data(&mut header, "a/huge", std::io::repeat(0).take(512)).unwrap();
    let huge = archive.into_inner().unwrap().finish().unwrap();
    assert!(matches!(Chart::from_package(&huge), Err(ChartError::TooLarge)));
}

#[test]
fn an_archive_that_is_cut_anywhere_is_refused() {
    let whole = package(&[("a/templates/a.yaml", EntryType::Regular, b"kind: ConfigMap")]);
    for length in 0..whole.len() {
        assert!(Chart::from_package(&whole[..length]).is_err(), "{length} of {} bytes", whole.len());
    }
}
