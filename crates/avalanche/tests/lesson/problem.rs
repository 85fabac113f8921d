//! The test that you make pass.

use avalanche::scenario::mark;
use harness::verdict::check;

#[tokio::test]
#[cfg_attr(feature = "solved", ignore = "waits for a student: cargo test -p avalanche")]
async fn the_warm_set_does_not_expire_at_once() {
    check(async { mark(&crate::lab("yours")?).await }).await;
}
