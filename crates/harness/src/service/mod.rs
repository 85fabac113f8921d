//! What runs inside an instance, around a variant's router.

mod context;
pub(crate) mod control;
mod reply;
mod server;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use axum::Router;
use bookstore::{Database, DbSettings};
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpSocket};

pub use context::Context;
pub use reply::{ApiError, JsonBody, STALE_HEADER, book_or_404, json, stale};
pub use server::Stats;

use crate::Variant;
use crate::knobs::{Knobs, POOL, QUERY_DELAY};
use crate::verdict::CodeFailed;
use server::Gauges;

/// Everything that an instance needs to start. It travels over a socket, so no password shows in `ps`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Config {
    pub variant: String,
    pub port: u16,
    pub db: PathBuf,
    pub redis: Vec<String>,
    pub sentinels: Vec<String>,
    pub knobs: Knobs,
    pub max_query_records: usize,
}

/// A variant that has started, on a port that it is about to serve.
pub(crate) struct Service {
    pub address: SocketAddr,
    pub gauges: Arc<Gauges>,
    listener: TcpListener,
    router: Router,
}

impl Service {
    pub async fn start(variant: &Variant, config: Config) -> Result<Self> {
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
        let listener =
            listen(config.port).with_context(|| format!("can't listen on port {}", config.port))?;
        let settings = DbSettings {
            pool: config.knobs.get(POOL).try_into()?,
            query_delay: config.knobs.get(QUERY_DELAY),
            max_records: config.max_query_records,
        };
        let context = Context::new(Database::open(&config.db, settings).await?, config)?;
        let gauges = Arc::new(Gauges::new(&context));
        let failed = |error| CodeFailed(format!("`{}` failed to start: {error:#}", variant.name));
        let router = (variant.start)(context).await.map_err(failed)?;
        Ok(Self { address: listener.local_addr()?, gauges, listener, router })
    }

    pub async fn serve(self) {
        server::serve(self.listener, self.router, self.gauges).await;
    }
}

fn listen(port: u16) -> std::io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(4096)
}
