//! Lets the compiler use the best instructions of the CPU that the program runs on.

/// Runs `work` compiled for this CPU's vectors and bit counting; it and its hot callees must be `#[inline(always)]`.
///
/// Rust neither reorders nor fuses arithmetic, so the result is the same on every CPU.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
