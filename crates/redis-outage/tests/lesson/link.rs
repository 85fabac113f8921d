//! `kit::Link`, against a real Redis.

use harness::patience::PATIENCE;
use harness::servers::{Proxy, RedisServer};
use kit::Link;
use redis::{Client, Cmd, RedisResult};
use tokio::time::timeout;

use crate::*;

async fn link_to(url: String, deadline: Duration) -> Result<Link> {
    Ok(Link::connect(Client::open(url)?, deadline).await)
}

async fn ping(link: &Link) -> RedisResult<()> {
    link.query(&redis::cmd("PING")).await
}

async fn until_it_works(link: &Link) -> Result<()> {
    eventually("the link to work", || async { Ok(ping(link).await.ok()) }).await
}

#[tokio::test]
async fn calls_fail_without_waiting_while_redis_is_down_and_work_once_it_is_back() -> Result<()> {
    let redis = RedisServer::start().await?;
    redis.kill().await?;
    let link = link_to(redis.url(), secs(3600)).await?;
    for _ in 0..2 {
        assert!(ping(&link).await.is_err_and(|error| error.is_io_error() && !error.is_timeout()));
        redis.restart().await?;
        until_it_works(&link).await?;
        redis.kill().await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_call_that_timed_out_still_runs_and_its_reply_goes_to_no_one_else() -> Result<()> {
    let redis = RedisServer::start().await?;
    let link = link_to(redis.url(), ms(200)).await?;
    until_it_works(&link).await?;
    redis.freeze().await?;
    let set = Cmd::set("late", "ran");
    eventually("a timeout", || async {
        Ok(link.query::<()>(&set).await.err().filter(|error| error.is_timeout()))
    })
    .await?;
    redis.thaw().await?;
    let get = Cmd::get("late");
    let read = || async { Ok(link.query::<Option<String>>(&get).await.ok().flatten()) };
    assert_eq!(eventually("the late write", read).await?, "ran");
    Ok(())
}

#[tokio::test]
async fn a_connection_that_has_gone_silent_is_given_up_with_no_call_to_prompt_it() -> Result<()> {
    let redis = RedisServer::start().await?;
    let proxy = Proxy::start(redis.address()).await?;
    let link = link_to(proxy.url(), ms(200)).await?;
    let id = redis::cmd("CLIENT").arg("ID").take();
    let id: u64 = eventually("the link's id", || async { Ok(link.query(&id).await.ok()) }).await?;
    proxy.swallow().await?;
    eventually("the connection to be closed", || async {
        let listed: String = redis.query(redis::cmd("CLIENT").arg(&["LIST", "ID"]).arg(id)).await?;
        Ok(listed.is_empty().then_some(()))
    })
    .await?;
    proxy.heal().await?;
    until_it_works(&link).await
}

#[tokio::test]
async fn an_error_from_redis_does_not_cost_the_connection() -> Result<()> {
    let redis = RedisServer::start().await?;
    let link = link_to(redis.url(), secs(3600)).await?;
    let id = redis::cmd("CLIENT").arg("ID").take();
    let before: u64 = link.query(&id).await?;
    redis.make_read_only().await?;
    assert!(link.query::<()>(&Cmd::set("key", 1)).await.is_err_and(|error| !error.is_io_error()));
    assert_eq!(link.query::<u64>(&id).await?, before);
    Ok(())
}

#[tokio::test]
async fn no_call_goes_to_the_old_server_after_a_move() -> Result<()> {
    let servers = RedisServer::start_many(2).await?;
    let link = link_to(servers[0].url(), secs(3600)).await?;
    link.point_at(Client::open(servers[1].url())?);
    let set = Cmd::set("key", 1);
    eventually("a write", || async { Ok(link.query::<()>(&set).await.ok()) }).await?;
    let exists = Cmd::exists("key");
    assert_eq!((servers[0].query(&exists).await?, servers[1].query(&exists).await?), (false, true));
    Ok(())
}

#[tokio::test]
async fn an_unanswered_call_ends_with_its_connection_and_not_at_its_deadline() -> Result<()> {
    let servers = RedisServer::start_many(2).await?;
    let link = link_to(servers[0].url(), secs(3600)).await?;
    servers[0].freeze().await?;
    let other = Client::open(servers[1].url())?;
    let (reply, ()) = tokio::join!(biased; timeout(PATIENCE, ping(&link)), link.move_to(other));
    assert!(reply?.is_err_and(|error| error.is_io_error() && !error.is_timeout()));
    Ok(ping(&link).await?)
}
