//! The SDK on which every fitout controller is built.
//!
//! Data flows one way: **object → gather inputs → render → apply → observe → status**. A controller writes the first
//! two steps, as a [`Component`], and hands it to a [`Program`]. The SDK does the rest, the same way for all.
//!
//! | To | Use |
//! |---|---|
//! | define a kind | [`Shared`] or [`Lifecycle`], [`PodSettings`], [`Status`] |
//! | keep objects applied | [`Component`], [`Desired`], [`Object`], [`Manifests`] |
//! | do anything else | [`Reconciler`], [`Cluster::modify`], [`Cluster::create_or_update`] |
//! | read inputs | [`Context`], [`Cluster`] |
//! | read many objects, and wake for few | [`Cluster::cache`], [`Projection`] |
//! | say what is wrong | [`Error`], [`Reason`] |
//! | hold credentials | [`SecretValue`], [`Context::serving_certificate`], [`Context::token`], [`Context::store`] |
//! | keep charts and other large content | [`Context::store_content`], [`Context::hold_only`] |
//! | preview a change | [`Program::preview`], [`ChangeSet`], [`Differ`] |
//! | read any fitout kind | [`Summary`], [`Attention`], [`Cluster::fitout_kinds`] |

#![warn(missing_docs)]

// Each of these uses only those above it. A test in xtask holds that.

mod model;

mod api;

mod telemetry;

mod client;

mod cluster;

mod apply;

mod reconcile;

mod runtime;

mod program;

pub use api::{
    announcement::{Announcement, CrdFields},
    attention::{Attention, Need},
    crd::{Kind, crd},
    inventory::Age,
    pod::PodSettings,
    resolved::Resolved,
    shared::{DeletionPolicy, Dependency, IgnoreFields, Lifecycle, LocalRef, ObjectSelector, SecretKeyRef, Shared},
    status::{NoFields, Status},
    summary::{HeldDeletion, Phase, Summary},
    target_cluster::{ClusterFacts, Freeze, TargetCluster, TargetClusterSpec},
};
pub use apply::{
    change_set::{Action, ChangeSet, ChangeSetEntry},
    deletion::Departure,
    desired::{Applied, Desired},
    guard::{Fate, needs_confirmation},
};
pub use client::{
    hub_config::{HubConfig, HubConfigError},
    server::{Endpoint, Version, install_tls_provider},
};
pub use cluster::{
    cache::{Cache, Projection},
    handle::Cluster,
    kinds::ServedKind,
    write::Change,
};
pub use model::{
    address::{is_cleartext, is_loopback},
    content::{ContentId, InvalidContentId},
    diff::{Differ, to_yaml},
    digest::checksum,
    error::{Error, Result},
    health::Health,
    keep::is_marked_to_stay,
    manifest::Manifests,
    mentions::mentioned_inputs,
    names,
    number::positive_number,
    object::{Object, ObjectId},
    pem::{InvalidCaBundle, check_ca_bundle},
    rbac::Rbac,
    reason::Reason,
    secret::{Scrubber, SecretData, SecretValue},
    text::{InvalidText, decode_text},
};
pub use program::{commands::Program, preview::Preview};
pub use reconcile::{
    certificate::{Deployed, KeyPair, ServingCertificate},
    context::Context,
    signal::Signal,
    token::Token,
    traits::{Component, Reconciler},
};
pub use runtime::{daemon, lease::Lease};
pub use telemetry::metrics::registry;
