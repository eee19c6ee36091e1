def test_s(served):
    m = served.remote(user="ana")
    m.save("hello world")
    assert m.search("hello")[0].text == "hello world"
    assert served.http().get("/openapi.json").status_code == 200
    print(served.browser(user="ana").get("/").status_code)
