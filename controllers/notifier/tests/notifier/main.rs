//! The controller against a real API server, the other real controllers, and a receiver on loopback.

mod conformance;
mod delivery;
mod fleet;
mod scene;
mod settings;
