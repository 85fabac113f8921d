//! One shared Redis connection that never makes a caller wait past a deadline.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, Pipeline, RedisError, RedisFuture,
    RedisResult, Value,
};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{sleep, timeout};

use crate::Alarm;

/// How often an open connection is checked with a PING.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);

/// A Redis connection with a deadline on every call. Clones share it.
///
/// - While it is disconnected, calls fail at once, and a background task redials ten times a second.
/// - A connection that stops answering is replaced, and its unanswered calls fail.
/// - **A call that timed out may still run later.** Don't let correctness depend on it not running.
///
/// It implements [`ConnectionLike`], so `redis::AsyncCommands` and `redis::Script` work on it.
#[derive(Clone)]
pub struct Link {
    state: Arc<State>,
    // The background tasks end when the last clone drops this.
    pub(crate) server: watch::Sender<Option<Client>>,
}

struct State {
    deadline: Duration,
    /// The connection, and where to report that it broke. That closes when the connection is given up.
    open: Mutex<Option<(MultiplexedConnection, mpsc::Sender<RedisError>)>>,
    tried: Notify,
    lost: Alarm,
}

impl Link {
    /// Links to `server`. Waits for the first attempt, and returns even if it fails.
    pub async fn connect(server: Client, deadline: Duration) -> Self {
        let link = Self::unconnected(deadline);
        link.move_to(server).await;
        link
    }

    /// A link whose calls fail until [`point_at`](Self::point_at) gives it a server.
    pub fn unconnected(deadline: Duration) -> Self {
        let state = Arc::new(State {
            deadline,
            open: Mutex::new(None),
            tried: Notify::new(),
            lost: Alarm::per_minute(2),
        });
        let link = Self { state: Arc::clone(&state), server: watch::Sender::new(None) };
        tokio::spawn(redial(link.server.subscribe(), move |server| {
            Arc::clone(&state).session(server)
        }));
        link
    }

    /// Moves the link, and its subscriptions, to another server. Unanswered calls fail.
    pub fn point_at(&self, server: Client) {
        self.state.open.lock().take();
        self.server.send_replace(Some(server));
    }

    /// Like [`point_at`](Self::point_at). Waits for the first attempt, and returns even if it fails.
    pub async fn move_to(&self, server: Client) {
        let tried = self.state.tried.notified();
        self.point_at(server);
        tried.await;
    }

    /// The longest that a call takes.
    pub fn deadline(&self) -> Duration {
        self.state.deadline
    }

    /// Runs one command.
    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        command.query_async(&mut self.clone()).await
    }

    // ANCHOR: call
    async fn call<T, F>(&self, send: impl FnOnce(MultiplexedConnection) -> F) -> RedisResult<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let not_connected =
            || io::Error::new(io::ErrorKind::NotConnected, "not connected to Redis");
        let (connection, report) = self.state.open.lock().clone().ok_or_else(not_connected)?;
        let reply = tokio::select! {
            biased;
            reply = within(self.state.deadline, send(connection)) => reply,
            // redis-rs can lose a call that is sent just as the connection closes.
            () = report.closed() => Err(not_connected().into()),
        };
        if let Err(error) = &reply
            && error.is_unrecoverable_error()
            && !error.is_timeout()
        {
            _ = report.try_send(error.clone());
        }
        reply
    }
    // ANCHOR_END: call
}

impl State {
    async fn session(self: Arc<Self>, server: Client) {
        self.open.lock().take();
        let Err(error) = self.stay_connected(&server).await;
        self.open.lock().take();
        if self.lost.raise() {
            tracing::warn!("lost Redis at {}: {error}", server.get_connection_info().addr());
        }
        self.tried.notify_waiters();
    }

    // ANCHOR: stay_connected
    async fn stay_connected(&self, server: &Client) -> RedisResult<Infallible> {
        let patience = self.deadline.max(HEARTBEAT);
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        // Without CLIENT SETINFO a new connection is usable a round trip sooner.
        let info = server.get_connection_info().clone();
        let settings = info.redis_settings().clone().set_skip_set_lib_name();
        let server = Client::open(info.set_redis_settings(settings))?;
        let mut connection =
            within(patience, server.get_multiplexed_async_connection_with_config(&config)).await?;

        let (report, mut reports) = mpsc::channel(1);
        *self.open.lock() = Some((connection.clone(), report));
        let heartbeat = async {
            loop {
                within(patience, redis::cmd("PING").exec_async(&mut connection)).await?;
                if self.lost.clear() {
                    tracing::info!("Redis is back at {}", server.get_connection_info().addr());
                }
                self.tried.notify_waiters();
                sleep(HEARTBEAT).await;
            }
        };
        tokio::select! {
            failed = heartbeat => failed,
            Some(error) = reports.recv() => Err(error),
        }
    }
    // ANCHOR_END: stay_connected
}

/// Runs one `session` after another on the current server, and cuts one short when the server changes.
pub(crate) async fn redial<F: Future>(
    mut server: watch::Receiver<Option<Client>>,
    session: impl Fn(Client) -> F,
) {
    loop {
        let current = server.borrow_and_update().clone().map(&session);
        // Random, so that a fleet doesn't redial in step.
        let pause = sleep(Duration::from_millis(rand::random_range(50..150)));
        let attempt = async {
            if let Some(session) = current {
                session.await;
            }
            pause.await;
        };
        tokio::select! {
            () = attempt => {}
            changed = server.changed() => if changed.is_err() { return },
        }
    }
}

pub(crate) async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = RedisResult<T>>,
) -> RedisResult<T> {
    timeout(deadline, call)
        .await
        .map_err(|_| io::Error::new(io::ErrorKind::TimedOut, "Redis did not answer in time"))?
}

impl ConnectionLike for Link {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        Box::pin(self.call(move |mut redis| async move { redis.req_packed_command(command).await }))
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        Box::pin(self.call(move |mut redis| async move {
            redis.req_packed_commands(pipeline, offset, count).await
        }))
    }

    fn get_db(&self) -> i64 {
        self.server
            .borrow()
            .as_ref()
            .map_or(0, |server| server.get_connection_info().redis_settings().db())
    }
}
