//! The counted handle. Nothing else can reach the pool.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kit::{LoadError, Stamp, Stamped, now_ms};
use parking_lot::Mutex;
use sqlx::sqlite::{SqlitePoolOptions, SqliteSynchronous};
use sqlx::{SqliteConnection, SqlitePool};

use crate::counts::Ledger;
use crate::faults::Plan;
use crate::{Counts, Demand, Fault, OpenError, QueryRecord, file};

/// How a [`Database`] behaves.
#[derive(Clone, Copy, Debug)]
pub struct DbSettings {
    /// The most queries that run at once.
    pub pool: u32,
    /// How long each query keeps its connection after reading. It stands in for a busy database.
    pub query_delay: Duration,
    /// How many queries [`Database::records`] remembers.
    pub max_records: usize,
}

impl Default for DbSettings {
    fn default() -> Self {
        Self { pool: 4, query_delay: Duration::ZERO, max_records: 0 }
    }
}

/// Why a query gave no result.
#[derive(Debug, thiserror::Error)]
pub enum DbError {
    /// The value to be written breaks a rule, and nothing was written.
    #[error("{0}")]
    Invalid(String),
    /// A test made the query fail.
    #[error("the database is down")]
    Down,
    /// SQLite or the pool returned an error.
    #[error("the database failed: {0}")]
    Sql(#[from] sqlx::Error),
}

impl From<DbError> for LoadError {
    fn from(error: DbError) -> Self {
        Self::failed(error)
    }
}

/// One instance's handle on the shared database. Clones share the pool and the counts.
#[derive(Clone)]
pub struct Database(Arc<Inner>);

struct Inner {
    id: String,
    pool: SqlitePool,
    /// For the change log alone, so that polls go on while the pool is full.
    reserved: SqlitePool,
    ledger: Mutex<Ledger>,
    plan: Mutex<Plan>,
}

impl Database {
    /// Opens a file that [`create_if_absent`](crate::create_if_absent) has prepared.
    pub async fn open(path: &Path, settings: DbSettings) -> Result<Self, OpenError> {
        // Ten times SQLite's default, so that a page which keeps changing is copied out of the log less often.
        let options = file::options(path)
            .synchronous(SqliteSynchronous::Full)
            .pragma("wal_autocheckpoint", "10000");
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .acquire_timeout(Duration::from_secs(60))
                // Or sqlx logs a line for each query that queues.
                .acquire_slow_threshold(Duration::MAX)
                .test_before_acquire(false)
                .connect_lazy_with(options.clone())
        };
        let (pool, reserved) = (pool(settings.pool), pool(1));
        let id = sqlx::query_scalar("SELECT id FROM identity").fetch_one(&pool).await;
        let db = Self(Arc::new(Inner {
            id: id.map_err(|cause| OpenError::new(path, cause))?,
            pool,
            reserved,
            ledger: Mutex::new(Ledger { max_records: settings.max_records, ..Ledger::default() }),
            plan: Mutex::default(),
        }));
        db.inject(Fault::Delay(settings.query_delay));
        Ok(db)
    }

    /// Runs one counted query: `run` gets a connection, which is then kept for the query delay.
    pub async fn query<T>(
        &self,
        demand: Demand,
        run: impl AsyncFnOnce(&mut SqliteConnection) -> sqlx::Result<T>,
    ) -> Result<T, DbError> {
        let index = self.0.ledger.lock().begin(demand);
        let _counted = OnDrop(|| self.0.ledger.lock().end(index));
        let fate = self.0.plan.lock().next();

        let mut connection = self.0.pool.acquire().await?;
        let result = if fate.fails { Err(DbError::Down) } else { Ok(run(&mut connection).await?) };

        if let Some(mut released) = fate.held_until {
            self.0.ledger.lock().counts.queries_held += 1;
            let _held = OnDrop(|| self.0.ledger.lock().counts.queries_held -= 1);
            _ = released.changed().await;
        }
        assert!(!fate.panics, "a test made this query panic");
        if !fate.delay.is_zero() {
            tokio::time::sleep(fate.delay).await;
        }
        result
    }

    /// Like [`query`](Self::query), and stamps the result. `run` also returns the `version` of the
    /// view `current_version`, which it must read in the same statement or transaction.
    pub async fn stamped<T>(
        &self,
        demand: Demand,
        run: impl AsyncFnOnce(&mut SqliteConnection) -> sqlx::Result<(u64, T)>,
    ) -> Result<Stamped<T>, DbError> {
        self.query(demand, async |connection| {
            let read_at_ms = now_ms();
            let (version, value) = run(connection).await?;
            Ok(Stamped { value, stamp: Stamp { version, read_at_ms } })
        })
        .await
    }

    /// Counts one statement on the change log, and gives the connection for it.
    pub(crate) fn poll(&self) -> Result<&SqlitePool, DbError> {
        self.0.ledger.lock().counts.polls += 1;
        if self.0.plan.lock().polls_fail { Err(DbError::Down) } else { Ok(&self.0.reserved) }
    }

    pub(crate) fn count_found(&self, books: usize) {
        self.0.ledger.lock().counts.books_found += books as u64;
    }

    /// The start of the Redis keys for this database's `kind` of values: `cachelab:ID:KIND:`.
    pub fn prefix(&self, kind: &str) -> String {
        format!("cachelab:{}:{kind}:", self.0.id)
    }

    /// The totals so far.
    pub fn counts(&self) -> Counts {
        self.0.ledger.lock().counts
    }

    /// The queries so far, up to [`DbSettings::max_records`].
    pub fn records(&self) -> Vec<QueryRecord> {
        self.0.ledger.lock().records.clone()
    }

    /// Changes how later queries on this handle behave.
    pub fn inject(&self, fault: Fault) {
        self.0.plan.lock().apply(fault);
    }
}

/// Keeps the counts right when a caller gives up on a query.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
