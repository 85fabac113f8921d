//! The request and reply shapes that every lesson's routes share.

use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bookstore::{Book, DbError, IsbnError};
use bytes::Bytes;
use kit::{Entry, LoadError};
use serde::de::DeserializeOwned;

/// The header that marks a value as past its maximum age, served because the database can't answer.
pub const STALE_HEADER: &str = "x-stale";

/// A 200 reply whose body is JSON already.
pub fn json(body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(body.into().into());
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// `reply`, marked with [`STALE_HEADER`].
pub fn stale(reply: impl IntoResponse) -> Response {
    ([(STALE_HEADER, "true")], reply).into_response()
}

/// The reply to `GET /books/{isbn}` from a cache that holds "absent" too.
pub fn book_or_404(entry: &Entry<Option<Book>>) -> Result<Response, ApiError> {
    if entry.value().is_some() { Ok(json(entry.json()?)) } else { Err(ApiError::no_book()) }
}

/// A reply of `{"error": "..."}`. A handler's `?` turns the usual errors into one.
#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    message: String,
}

impl ApiError {
    /// Any status. A 503 gets `Retry-After`.
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    /// 400.
    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// 404.
    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// 404, for a book.
    pub fn no_book() -> Self {
        Self::not_found("no book has this ISBN")
    }

    /// 500.
    pub fn internal(message: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    /// 503, with `Retry-After`.
    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let retry = (self.status == StatusCode::SERVICE_UNAVAILABLE)
            .then_some([(header::RETRY_AFTER, "1")]);
        (self.status, retry, Json(serde_json::json!({ "error": self.message }))).into_response()
    }
}

impl From<DbError> for ApiError {
    fn from(error: DbError) -> Self {
        match error {
            DbError::Invalid(_) => Self::bad_request(error),
            DbError::Down | DbError::Sql(_) => Self::unavailable(error),
        }
    }
}

impl From<LoadError> for ApiError {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Panicked => Self::internal(error),
            _ => Self::unavailable(error),
        }
    }
}

impl From<IsbnError> for ApiError {
    fn from(error: IsbnError) -> Self {
        Self::bad_request(error)
    }
}

impl From<redis::RedisError> for ApiError {
    fn from(error: redis::RedisError) -> Self {
        Self::internal(format!("Redis failed: {error}"))
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        Self::internal(format!("{error:#}"))
    }
}

/// A JSON request body, whatever its `Content-Type` says: `curl -d` calls everything a form.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let bytes = Bytes::from_request(request, state)
            .await
            .map_err(|error| ApiError::new(error.status(), error.body_text()))?;
        // Windows editors start a file with a byte order mark.
        let body = Json::from_bytes(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        body.map(|Json(body)| Self(body)).map_err(|error| ApiError::bad_request(error.body_text()))
    }
}
