//! Seeded random numbers that are the same on every machine.

use rand::SeedableRng;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// One generator per piece of work (a tree, a split), so that threads cannot change a result.
pub fn seeded(seed: u64, stream: u64) -> Random {
    Random::seed_from_u64(
        seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ stream.wrapping_mul(0xD1B5_4A32_D192_ED03),
    )
}
