import pytest

import wellkept


def test_a_misspelt_setting_is_refused_before_a_store_is_made(tmp_path):
    with pytest.raises(wellkept.Invalid, match="no setting named 'encodr'"):
        wellkept.open(tmp_path / "store.db", encodr="none")
    assert list(tmp_path.iterdir()) == []
