//! Draws HTML pages and SVG charts from plain names and numbers. It never sees a store.

pub mod chart;
pub mod charts;
pub mod markup;
pub mod page;
