//! The controller against real control planes, the real Helm and real chart servers.

mod conformance;
mod dependencies;
mod fleet;
mod hooks;
mod lab;
mod rendering;
mod take_over;
mod uninstall;
mod untrusted;
