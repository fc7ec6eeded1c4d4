//! The first post of each event to an endpoint. It runs in a task of its own, so that a slow one can be
//! left to its event's job while later events go on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::endpoint::{Endpoint, EndpointError};
use crate::store::resources::Event;

const AT_ONCE: usize = 16;
/// One that no job has asked for by then was taken up by another process.
const KEPT_FOR: Duration = Duration::from_mins(5);

pub(crate) struct FirstTry(JoinHandle<Result<(), EndpointError>>);

impl FirstTry {
    pub(crate) fn begin(
        endpoint: &Arc<Endpoint>,
        event: Event,
        room: OwnedSemaphorePermit,
    ) -> Self {
        let endpoint = Arc::clone(endpoint);
        Self(tokio::spawn(async move {
            let _room = room;
            endpoint.post(&event).await
        }))
    }

    /// Safe to give up waiting for, until it has given its result.
    pub(crate) async fn result(&mut self) -> Result<(), EndpointError> {
        (&mut self.0)
            .await
            .unwrap_or_else(|error| Err(EndpointError::Unreachable(error.to_string())))
    }
}

pub(crate) struct FirstTries {
    room: Arc<Semaphore>,
    /// By event, with when each was left.
    slow: Mutex<HashMap<String, (Instant, FirstTry)>>,
}

impl FirstTries {
    pub(super) fn new() -> Self {
        Self {
            room: Arc::new(Semaphore::new(AT_ONCE)),
            slow: Mutex::default(),
        }
    }

    /// Leave to begin one more, unless it comes too late.
    pub(crate) async fn room_by(&self, deadline: Instant) -> Option<OwnedSemaphorePermit> {
        let room = tokio::time::timeout_at(deadline, Arc::clone(&self.room).acquire_owned()).await;
        room.ok()?.ok().filter(|_| Instant::now() < deadline)
    }

    pub(crate) fn leave(&self, event_id: &str, slow: FirstTry) {
        let mut all = self.slow();
        all.retain(|_, (left_at, _)| left_at.elapsed() < KEPT_FOR);
        all.insert(event_id.to_owned(), (Instant::now(), slow));
    }

    pub(crate) fn take_up(&self, event_id: &str) -> Option<FirstTry> {
        self.slow().remove(event_id).map(|(_, slow)| slow)
    }

    fn slow(&self) -> MutexGuard<'_, HashMap<String, (Instant, FirstTry)>> {
        self.slow.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
