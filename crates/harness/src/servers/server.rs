use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use redis::{Cmd, FromRedisValue, RedisError, cmd};

use super::host::{Host, Role};
use super::{Info, Monitor, client};
use crate::patience::eventually;

pub(super) const REDIS_CONF: &str = include_str!("../../conf/redis.conf");
const CLUSTER_CONF: &str = include_str!("../../conf/cluster.conf");

/// A private Redis server on loopback, stopped when its last clone is dropped.
///
/// Under [`Backend::Compose`](super::Backend::Compose) it is a container of the stack, which this
/// test has to itself until it drops its last server.
#[derive(Debug, Clone)]
pub struct RedisServer(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    host: Host,
    state: Mutex<State>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum State {
    Running,
    Frozen,
    Killed,
}

/// Clones of one server are equal.
impl PartialEq for RedisServer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl RedisServer {
    /// Starts an empty server.
    pub async fn start() -> Result<Self> {
        Self::launch(Host::reserve(Role::Standalone).await?, REDIS_CONF).await
    }

    /// Starts `count` empty servers that know nothing of each other.
    pub async fn start_many(count: usize) -> Result<Vec<Self>> {
        try_join_all((0..count).map(|_| Self::start())).await
    }

    /// Starts a cluster of one node that serves every slot.
    pub async fn start_cluster_node() -> Result<Self> {
        let settings = [REDIS_CONF, CLUSTER_CONF].concat();
        let node = Self::launch(Host::reserve(Role::Cluster).await?, &settings).await?;
        node.query::<()>(cmd("CLUSTER").arg("ADDSLOTSRANGE").arg(0).arg(16_383)).await?;
        eventually("the cluster to come up", || async {
            let info: String = node.query(cmd("CLUSTER").arg("INFO")).await?;
            Ok(info.contains("cluster_state:ok").then_some(()))
        })
        .await?;
        Ok(node)
    }

    pub(super) async fn launch(host: Host, settings: &str) -> Result<Self> {
        host.configure(settings).await?;
        host.launch().await?;
        Ok(Self(Arc::new(Inner { host, state: Mutex::new(State::Running) })))
    }

    /// Where it listens, before and after a restart.
    pub fn address(&self) -> SocketAddr {
        self.0.host.address()
    }

    /// Its `redis://` URL.
    pub fn url(&self) -> String {
        client::url(self.address())
    }

    /// A link to it, as a service would have.
    pub async fn link(&self, deadline: std::time::Duration) -> Result<kit::Link> {
        Ok(kit::Link::connect(redis::Client::open(self.url())?, deadline).await)
    }

    /// Whether it is neither killed nor frozen.
    pub fn is_running(&self) -> bool {
        self.state() == State::Running
    }

    /// Runs one command on a fresh connection, with a patient deadline. No [`Monitor`] counts it.
    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.ensure_running()?;
        client::query(self.address(), command).await
    }

    /// The server's `INFO`.
    pub async fn info(&self) -> Result<Info> {
        self.ensure_running()?;
        client::info(self.address()).await
    }

    /// Deletes every key.
    pub async fn flush(&self) -> Result<()> {
        self.query(&cmd("FLUSHALL")).await
    }

    /// Runs the server out of memory until it restarts: it answers reads, and refuses writes with OOM.
    pub async fn fill(&self) -> Result<()> {
        self.refuse_writes(cmd("CONFIG").arg(&["SET", "maxmemory", "1"]), "OOM").await
    }

    /// Makes the server a replica until it restarts: it answers reads, and refuses writes with READONLY.
    pub async fn make_read_only(&self) -> Result<()> {
        // Of itself, so that it keeps its data and calls no one else.
        let own = self.address();
        self.refuse_writes(cmd("REPLICAOF").arg(own.ip().to_string()).arg(own.port()), "READONLY")
            .await
    }

    async fn refuse_writes(&self, order: &Cmd, code: &str) -> Result<()> {
        self.query::<()>(order).await?;
        let refusal = self.query::<()>(&Cmd::set("cachelab:trial", "")).await.err();
        let seen = refusal.as_ref().and_then(|error| error.downcast_ref::<RedisError>()?.code());
        ensure!(seen == Some(code), "Redis should refuse writes with {code}, but gave {refusal:?}");
        Ok(())
    }

    /// Crashes the server: its connections close, and new ones fail.
    pub async fn kill(&self) -> Result<()> {
        self.0.host.kill().await?;
        self.enter(State::Killed);
        Ok(())
    }

    /// Freezes the server: connections stay open and new ones are accepted, but nothing answers.
    pub async fn freeze(&self) -> Result<()> {
        self.0.host.freeze().await?;
        self.enter(State::Frozen);
        Ok(())
    }

    /// Lets a frozen server go on, starting with the commands that it was sent meanwhile.
    pub async fn thaw(&self) -> Result<()> {
        self.0.host.thaw().await?;
        self.enter(State::Running);
        self.info().await.map(drop)
    }

    /// Kills the server if it is alive, and starts it at the same address. It comes back empty,
    /// unless [`save`](Self::save) was called since it last started.
    pub async fn restart(&self) -> Result<()> {
        self.kill().await?;
        self.0.host.launch().await?;
        self.enter(State::Running);
        Ok(())
    }

    /// Takes the snapshot that the next [`restart`](Self::restart) loads.
    pub async fn save(&self) -> Result<()> {
        self.query::<()>(&cmd("SAVE")).await?;
        self.0.host.keep_snapshot().await
    }

    /// Records the commands that the server runs from now on.
    pub async fn monitor(&self) -> Result<Monitor> {
        self.ensure_running()?;
        Monitor::start(self.clone()).await
    }

    pub(super) fn state(&self) -> State {
        *self.0.state.lock()
    }

    fn enter(&self, state: State) {
        *self.0.state.lock() = state;
    }

    fn ensure_running(&self) -> Result<()> {
        let state = self.state();
        ensure!(state != State::Frozen, "Redis at {} is frozen", self.address());
        ensure!(state != State::Killed, "Redis at {} was killed", self.address());
        Ok(())
    }
}
