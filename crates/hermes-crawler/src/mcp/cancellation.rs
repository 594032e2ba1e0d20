//! Lets `notifications/cancelled` end a call over stateless HTTP, where it arrives in a request of its own.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use rmcp::model::RequestId;
use tokio_util::sync::CancellationToken;

use crate::api::Caller;

/// Identifies a call. Every client numbers its own requests, so the id alone is not enough.
#[derive(PartialEq)]
struct CallKey {
    caller: Option<String>,
    address: Option<IpAddr>,
    id: RequestId,
}

impl CallKey {
    fn new(request: &Parts, id: RequestId) -> Self {
        let caller = request.extensions.get::<Caller>().map(|caller| caller.0.clone());
        Self { caller, address: request.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.0.ip()), id }
    }
}

/// A running call. It can be cancelled until this is dropped.
pub struct Registration {
    key: CallKey,
    pub cancelled: CancellationToken,
}

/// The calls that are running over HTTP.
#[derive(Default)]
pub struct CancellableCalls(Mutex<Vec<Weak<Registration>>>);

impl CancellableCalls {
    /// Registers a call. Its token is a child of `parent`.
    pub fn register(&self, request: &Parts, id: RequestId, parent: &CancellationToken) -> Arc<Registration> {
        let call = Arc::new(Registration { key: CallKey::new(request, id), cancelled: parent.child_token() });
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|call| call.strong_count() > 0);
        calls.push(Arc::downgrade(&call));
        call
    }

    /// Cancels the call with this id from the sender of `request`. If two clients with the same token and address both
    /// use the id, we cannot tell which call is meant, so neither is cancelled.
    pub fn cancel(&self, request: &Parts, id: RequestId) {
        let key = CallKey::new(request, id);
        let calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut matching = calls.iter().filter_map(Weak::upgrade).filter(|call| call.key == key);
        if let (Some(call), None) = (matching.next(), matching.next()) {
            call.cancelled.cancel();
        }
    }
}
