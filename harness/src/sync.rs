//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning, since a test that panics leaves nothing half done behind our locks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
