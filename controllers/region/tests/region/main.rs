//! The rendering library and the controller, with real Helm, Vault and API servers.

mod chart_clean_up;
mod charts;
mod conformance;
mod fixture;
mod regions;
mod rotation;
mod secrets;
mod services;
