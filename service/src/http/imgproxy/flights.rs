//! Lets identical requests share the work that the first of them began.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, WeakShared};

type Table<T> = HashMap<String, WeakShared<BoxFuture<'static, T>>>;

pub(super) struct Flights<T>(Arc<Mutex<Table<T>>>);

impl<T> Default for Flights<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone + Send + Sync + 'static> Flights<T> {
    /// The work that goes on under `name`, or else `work`. It is dropped with the last of those who wait for it.
    pub fn join(&self, name: &str, work: impl Future<Output = T> + Send + 'static) -> Shared<BoxFuture<'static, T>> {
        let mut table = lock(&self.0);
        if let Some(flight) = table.get(name).and_then(WeakShared::upgrade) {
            return flight;
        }
        let entry = Entry { table: self.0.clone(), name: name.to_owned() };
        let flight = async move {
            let _entry = entry;
            work.await
        };
        let flight = flight.boxed().shared();
        table.extend(flight.downgrade().map(|weak| (name.to_owned(), weak)));
        flight
    }
}

/// Takes a flight off the table when it ends or is dropped.
struct Entry<T> {
    table: Arc<Mutex<Table<T>>>,
    name: String,
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        lock(&self.table).remove(&self.name);
    }
}

fn lock<T>(table: &Mutex<T>) -> MutexGuard<'_, T> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}
