//! The controller and its agent, against two real API servers.

mod access;
mod backpressure;
mod capacity;
mod command_line;
mod conformance;
mod expiry;
mod fixture;
mod lines;
mod objects;
mod outages;
mod restarts;
mod token;
mod trust;
