//! Numbers as users type them.

use std::{
    num::{IntErrorKind, ParseIntError},
    str::FromStr,
};

/// A `value_parser` for a flag of a `NonZero` type, such as [`NonZeroU32`](std::num::NonZeroU32).
///
/// Its error gives the remedy, which the standard library's does not. The flag's `value_name` should name the unit.
pub fn positive_number<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T, &'static str> {
    text.trim().parse().map_err(|error: ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => "it is too large",
        _ => "write a whole number above 0, with no unit after it",
    })
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;

    use super::*;

    #[test]
    fn a_quantity_a_duration_and_zero_are_refused_with_the_remedy() {
        assert_eq!(positive_number("128\n").map(NonZeroU32::get), Ok(128));
        for text in ["128Mi", "1Gi", "30s", "1.5", "0", "-1", ""] {
            assert!(positive_number::<NonZeroU32>(text).unwrap_err().contains("no unit"), "{text}");
        }
        assert_eq!(positive_number::<NonZeroU32>("4294967296"), Err("it is too large"));
    }
}
