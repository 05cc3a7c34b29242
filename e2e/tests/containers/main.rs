//! The controllers' images, run as their charts say, against control planes with no nodes. Nothing needs a privilege.

mod agent;
mod images;
mod pod;
mod servers;
