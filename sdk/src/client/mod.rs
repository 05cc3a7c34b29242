//! Connections to API servers, discovery and shared watches. Nothing here knows an owner.

mod connection;
mod context;
pub(crate) mod discovery;
pub(crate) mod gate;
pub(crate) mod hub_config;
pub(crate) mod kubeconfig;
mod list_turns;
pub(crate) mod listeners;
mod pool;
mod proxy;
pub(crate) mod request;
pub(crate) mod resource;
pub(crate) mod server;
pub(crate) mod shared_watch;
mod throttle;
mod token_file;
pub(crate) mod transport;
pub(crate) mod watch;
