//! How well predictions match real outcomes. Everything here is a pure function.

pub mod analysis;
pub mod audit;
pub mod between_studies;
pub mod bootstrap;
pub mod calibration;
pub mod ceiling;
pub mod comparison;
pub mod forecast;
pub mod kind;
pub mod metrics;
pub mod patterns;
pub mod pooling;
pub mod power;
mod resample;
pub mod scored;
pub mod screen;
pub mod sequential;
pub mod stats;
pub mod study;
pub mod summary;
