import pytest

from goaltext import InputError
from searchapp.installation import Installation
from searchapp.settings import load_settings


def load(folder, toml="", **environment):
    (folder / "goalsearch.toml").write_text(toml)
    return load_settings(folder, {f"GOALSEARCH_{k.upper()}": v for k, v in environment.items()})


def test_the_environment_wins_over_the_file(tmp_path):
    settings = load(tmp_path, 'strategy = "paper"\ntrusted_proxies = 1', trusted_proxies="2")
    assert (settings.strategy, settings.trusted_proxies) == ("paper", 2)


def test_a_list_in_the_environment_is_separated_by_commas(tmp_path):
    settings = load(tmp_path, allowed_origins="https://a.example, https://b.example")
    assert settings.allowed_origins == ("https://a.example", "https://b.example")


def test_a_file_saved_by_notepad_is_read(tmp_path):
    assert load(tmp_path, '\ufeffsite_name = "Université"\r\n').site_name == "Université"


def test_other_variables_with_our_prefix_are_left_alone(tmp_path):
    assert load(tmp_path, service_host="10.0.0.1", data="elsewhere") == load(tmp_path)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("trusted_proxy = 1", "no setting named trusted_proxy. Did you mean trusted_proxies?"),
        ("trusted_proxies = true", "trusted_proxies is not valid"),
        ("recompute_seconds = 0", "recompute_seconds is not valid"),
        ('strategy = "best"', "strategy is not valid"),
        ('accent_colour = "red; }"', "accent_colour is not valid. Write it in hexadecimal"),
        ('allowed_origins = ["uni.example"]', "allowed_origins is not valid. List each site"),
        ("\nsite_name = Uni", "line 2, column 13). Text goes in straight quotes"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, toml, message):
    with pytest.raises(InputError, match=r"goalsearch\.toml") as error:
        load(tmp_path, toml)
    assert message in str(error.value)


def test_a_bad_variable_is_named(tmp_path):
    with pytest.raises(InputError, match="GOALSEARCH_TRUSTED_PROXIES"):
        load(tmp_path, trusted_proxies="yes")


def test_printing_the_settings_shows_no_secret(tmp_path):
    settings = load(tmp_path, admin_password="hunter2", database_url="postgresql://u:hunter2@db/x")
    assert "hunter2" not in repr(settings)


def test_the_data_folder_is_named_or_in_the_environment_or_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GOALSEARCH_DATA", raising=False)
    assert Installation().folder == tmp_path / "goalsearch-data"
    monkeypatch.setenv("GOALSEARCH_DATA", "there")
    assert Installation().folder == tmp_path / "there"
    assert Installation("named").folder == tmp_path / "named"
