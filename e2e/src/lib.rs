//! Tests of the installed charts in kind.
