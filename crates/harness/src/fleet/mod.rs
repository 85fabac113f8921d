//! A running service: its instances, their Redis and their database.

mod backend;
mod instance;
mod log;
mod queries;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use bookstore::{Database, DbSettings, Demand, Fault};
use futures_util::future::try_join_all;
use tokio::task::JoinSet;

pub(crate) use backend::Backend;
pub use instance::Instance;
pub(crate) use instance::Launcher;
pub(crate) use log::Output;
pub use queries::Queries;

use crate::load::{Client, Reply, Request};
use crate::patience::eventually;
use crate::process::{Sandbox, raise_open_file_limit};
use crate::servers::{Proxy, RedisServer, Topology};
use crate::service::{Config, Stats};
use crate::{Lab, Size};

/// Instances of one variant, each its own process, that share one Redis and one database.
/// Dropping it stops them all.
pub struct Fleet {
    instances: Vec<Instance>,
    client: Client,
    proxies: Vec<Proxy>,
    backend: Backend,
    db: Database,
    config: Config,
    launcher: Arc<Launcher>,
}

impl Fleet {
    pub(crate) async fn prepare(lab: &Lab) -> Result<Self> {
        raise_open_file_limit()?;
        let sandbox = Sandbox::new()?;
        let path = sandbox.path().join("books.db");
        let database = async {
            bookstore::create_if_absent(&path, lab.lesson.schema).await?;
            Ok(Database::open(&path, DbSettings::default()).await?)
        };
        let (backend, db) =
            tokio::try_join!(Backend::start((lab.lesson.redis)(lab.variant())), database)?;
        let (redis, sentinels) = backend.urls();
        let config = Config {
            variant: lab.variant().to_owned(),
            port: 0,
            db: path,
            redis,
            sentinels,
            knobs: lab.knobs(),
            max_query_records: 2_000_000,
        };
        let output = if lab.size() == Size::Test { Output::Echoed } else { Output::Kept };
        let launcher = Arc::new(Launcher { program: lab.program.clone(), output, sandbox });
        Ok(Self {
            instances: Vec::new(),
            client: Client::default(),
            proxies: Vec::new(),
            backend,
            db,
            config,
            launcher,
        })
    }

    /// Starts `count` more instances, and waits until they serve.
    pub async fn launch(&mut self, count: usize) -> Result<()> {
        self.launch_each(vec![self.config.clone(); count]).await
    }

    /// Like [`launch`](Self::launch), with a [`proxy`](Self::proxy) between each instance and Redis.
    pub async fn launch_behind_proxies(&mut self, count: usize) -> Result<()> {
        ensure!(self.proxies.len() == self.instances.len(), "some instances have no proxy");
        let proxies =
            try_join_all((0..count).map(|_| Proxy::start(self.redis().address()))).await?;
        let configs = proxies
            .iter()
            .map(|proxy| Config { redis: vec![proxy.url()], ..self.config.clone() })
            .collect();
        self.proxies.extend(proxies);
        self.launch_each(configs).await
    }

    async fn launch_each(&mut self, configs: Vec<Config>) -> Result<()> {
        let started =
            configs.into_iter().map(|config| Instance::start(Arc::clone(&self.launcher), config));
        self.instances.extend(try_join_all(started).await?);
        self.client = Client::new(self.instances.iter().map(Instance::target));
        Ok(())
    }

    /// The instances, in the order in which they were launched.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// "1 instance" or "3 instances", for a title.
    pub fn size(&self) -> String {
        let count = self.instances.len();
        format!("{count} instance{}", if count == 1 { "" } else { "s" })
    }

    /// One instance.
    pub fn instance(&self, index: usize) -> &Instance {
        &self.instances[index]
    }

    /// Whether the instances were launched behind proxies.
    pub fn has_proxies(&self) -> bool {
        !self.proxies.is_empty()
    }

    /// The proxy on one instance's link.
    pub fn proxy(&self, instance: usize) -> &Proxy {
        &self.proxies[instance]
    }

    /// The Redis server, or the first of several.
    pub fn redis(&self) -> &RedisServer {
        &self.servers()[0]
    }

    /// Every Redis server that holds data.
    pub fn servers(&self) -> &[RedisServer] {
        match &self.backend {
            Backend::Servers(servers) => servers,
            Backend::Sentinel(topology) => topology.nodes(),
        }
    }

    /// The Sentinel topology, in the lesson that has one.
    pub fn topology(&self) -> Result<&Topology> {
        match &self.backend {
            Backend::Servers(_) => None,
            Backend::Sentinel(topology) => Some(topology),
        }
        .context("this variant runs without Sentinel")
    }

    /// The lab's own handle on the database. Its queries have no delay and count for no instance.
    pub fn db(&self) -> &Database {
        &self.db
    }

    /// The database's file.
    pub fn db_path(&self) -> PathBuf {
        self.config.db.clone()
    }

    /// The client that load goes through. Clone it to send from a spawned task.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Sends one request.
    pub async fn send(&self, request: Request) -> Reply {
        self.client.send(request).await
    }

    /// Sends `requests` in the background.
    pub fn spawn(&self, requests: impl IntoIterator<Item = Request>) -> JoinSet<Reply> {
        let send = |request| {
            let client = self.client.clone();
            async move { client.send(request).await }
        };
        requests.into_iter().map(send).collect()
    }

    /// Changes the database behind the service's back.
    pub async fn sql(&self, statement: &'static str) -> Result<()> {
        self.db.query(Demand::Other, async |db| sqlx::query(statement).execute(db).await).await?;
        Ok(())
    }

    /// The sum of the instances' counts.
    pub async fn stats(&self) -> Result<Stats> {
        let each = try_join_all(self.instances.iter().map(Instance::stats)).await?;
        Ok(each.into_iter().fold(Stats::default(), |sum, stats| sum + stats))
    }

    /// Every query that an instance has asked for.
    pub async fn queries(&self) -> Result<Queries> {
        Ok(Queries::new(try_join_all(self.instances.iter().map(Instance::queries)).await?.concat()))
    }

    /// Changes how every instance's later queries behave.
    pub async fn inject(&self, fault: Fault) -> Result<()> {
        try_join_all(self.instances.iter().map(|instance| instance.inject(fault))).await?;
        Ok(())
    }

    /// Waits until the counts pass `test`. `what` completes "gave up waiting for …".
    pub async fn until(&self, what: &str, test: impl Fn(Stats) -> bool) -> Result<()> {
        eventually(what, || async { Ok(test(self.stats().await?).then_some(())) }).await
    }

    /// How many lines the instances logged in this span of time.
    pub fn log_lines(&self, span: impl std::ops::RangeBounds<SystemTime> + Clone) -> u64 {
        self.instances.iter().map(|instance| instance.log_lines(span.clone())).sum()
    }
}
