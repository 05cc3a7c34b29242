//! The installed charts, on a hub and a target in kind where pods really run.
//!
//! Tests start in the order of their names. Those of `upkeep` need the hub to themselves, and so come last.

mod activegate;
mod addon;
mod charts;
mod event_logger;
mod fleet;
mod lab;
mod metrics_server;
mod objects;
mod region;
mod site;
mod thanos;
mod upkeep;
