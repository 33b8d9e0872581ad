import pytest

from truffler.web.url_patterns import shape, trap_in


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/partner.example/terms" * 3 + "/", "repeating path"),
        ("/x/docs/docs/docs/page", "repeating path"),
        ("/a/b/a/b/a/b/", "repeating path"),
        ("/a" * 6, "repeating path"),
        ("/img/a/img/b/img/c/img/d", "repeating path"),
        ("".join(f"/d{number}" for number in range(21)), "path too deep"),
        ("/shop?color=red&size=m&brand=x&price=1-5", "too many facets"),
        ("/s?f[0]=a&f[1]=b&f[2]=c&f[3]=d", "too many facets"),
        ("/s?" + "&".join(f"p{number}=1" for number in range(17)), "too many parameters"),
        ("/s?sort=up&sort=up&sort=up", "repeating query"),
        ("/login?next=%2Flogin%3Fnext%3D%252Flogin%253Fnext%253D%2525252F", "repeating query"),
        ("/calendar?year=2093&month=4", "far-off date"),
        ("/events/2093-04/", "far-off date"),
        ("/?tribe_events&date=2093-04-01", "far-off date"),
    ],
)
def test_an_address_can_show_a_trap(path, reason):
    assert trap_in(f"http://a.test{path}") == reason


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/a/2019/01/01/x",
        "/2011/11/11/11/news",
        "/api/java.base/java/util/concurrent/class-use/Future.html",
        "/p/123",
        "/serde/serde/tree/master/serde/src",
        "/wiki/a/a/a/Aaa.html",
        "/web/2020/https://a.test/x",
        "/events/2500",
        "/events/1914/07/",
        "/projections?year=2100",
        "/issues/2950/3",
        "/shop?color=red&size=m&page=2",
        "/s?q=owls&" + "&".join(f"p{number}=" for number in range(30)),
    ],
)
def test_ordinary_addresses_are_no_traps(path):
    assert trap_in(f"http://a.test{path}") is None


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("/stats?year=2031&x=a", "/stats?x=b&year=2032&utm_source=z", True),
        ("/day/2020-01-02/p3.html", "/day/1999-12-31/p44.html", True),
        ("/o/123e4567-e89b-12d3-a456-426614174000", "/o/00000000-aaaa-12d3-a456-42661417ffff", True),
        ("/c/9fceb02d0ae5", "/c/1a410efbd135", True),
        ("/wiki/Owl", "/wiki/Crane", False),
        ("/wiki/%D0%90", "/wiki/%D0%91", False),
        ("/stats?year=1", "/stats?page=1", False),
    ],
)
def test_addresses_from_one_template_share_a_shape(one, other, alike):
    assert (shape(f"http://a.test{one}") == shape(f"http://a.test{other}")) is alike


def test_a_shape_keeps_its_origin():
    assert shape("http://a1.test:81/7") == "http://a1.test:81/#"
