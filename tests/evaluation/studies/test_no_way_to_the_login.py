from django.test import Client


def test_no_page_of_a_participant_links_to_the_home_page(study, cast):
    secret, browser = study.join()["secret"], Client(enforce_csrf_checks=True)
    own = f"/participants/{secret}"
    pages = [browser.get(path) for path in (study.link, own, f"{own}/withdraw", own[:-1], f"{study.link}。")]
    pages += [browser.post(own), browser.get("/left-study")]
    assert [page.status_code for page in pages] == [200, 200, 200, 404, 404, 403, 200]
    assert all("SoMBench" in page.text and 'href="/"' not in page.text for page in pages)
    assert 'href="/"' in cast.lead.page(study.link) and 'href="/"' in browser.get("/nowhere").text
