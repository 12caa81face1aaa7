//! Whether work will fit in memory, so that what cannot is refused before it starts.

/// Asks for all the memory at once, and gives it back untouched. Asked for piece by piece, it would be
/// granted until the process is killed.
pub fn has_room_for(bytes: usize) -> bool {
    let mut room = Vec::<u8>::new();
    let is_granted = room.try_reserve_exact(bytes).is_ok();
    // The compiler may otherwise remove an allocation that nothing reads.
    std::hint::black_box(&room);
    is_granted
}
