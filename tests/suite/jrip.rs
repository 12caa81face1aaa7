//! RIPPER against Weka's JRip.

#[path = "../../benches/jrip/peer.rs"]
mod peer;

#[test]
#[ignore = "needs ../shared, a JDK and Weka"]
fn ripper_is_as_accurate_as_jrip_with_as_many_rules() {
    let outcomes = peer::contest(&peer::DATASETS.map(peer::dataset), 0);
    assert_eq!(outcomes.len(), 10);
    let [ours, jrip] = peer::means(&outcomes);
    assert!((ours.accuracy - jrip.accuracy).abs() < 0.01, "{ours:?} against {jrip:?}");
    assert!((0.7..1.4).contains(&(ours.rules / jrip.rules)), "{ours:?} against {jrip:?}");
}
