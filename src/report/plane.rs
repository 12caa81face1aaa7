//! The plane of the first two principal components.

use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::pca::PrincipalAxes;
use whichalgo_learn::Categories;
use whichalgo_learn::neighbors::{Scale, Scaling};

pub(super) struct Plane {
    scale: Scale,
    components: PrincipalAxes,
}

impl Plane {
    /// Features count by their quantiles, since a few outliers would otherwise crowd the rest into a corner.
    pub fn fit(features: &Matrix, categories: &Categories) -> Self {
        let scale = Scale::fit(Scaling::Quantile, features, categories);
        Self { components: PrincipalAxes::fit(scale.apply_all(features.clone()), 2), scale }
    }

    /// Each axis's share of the variance.
    pub fn variances(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.components.shares[axis])
    }

    pub fn place(&self, features: &[f64]) -> [f64; 2] {
        let point = self.scale.apply(features);
        [0, 1].map(|axis| self.components.coordinate(&point, axis))
    }
}
