//! The rendering library, with real Helm.

mod charts;
mod secrets;
