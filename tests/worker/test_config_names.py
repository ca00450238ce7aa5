from mlrace_worker.config_names import rotary_scaling, with_older_names


def added(config):
    return {key: value for key, value in with_older_names(config).items() if key not in config}


def test_rotary_parameters_are_taken_apart():
    rotary = {"rope_type": "linear", "factor": 2.0, "rope_theta": 5e5}
    assert added({"rope_parameters": rotary}) == {
        "rope_theta": 5e5,
        "rope_scaling": {"rope_type": "linear", "factor": 2.0},
    }


def test_gpt_neox_has_names_of_its_own():
    rotary = {"rope_type": "default", "rope_theta": 5e5, "partial_rotary_factor": 0.5}
    config = {"model_type": "gpt_neox", "rope_parameters": rotary}
    assert added(config) == {"rotary_emb_base": 5e5, "rotary_pct": 0.5}


def test_nested_config_with_a_base_for_each_kind_of_layer():
    rotary = {"full_attention": {"rope_theta": 1e6}, "sliding_attention": {"rope_theta": 1e3}}
    text = with_older_names({"text_config": {"rope_parameters": rotary}})["text_config"]
    assert (text["rope_theta"], text["rope_local_base_freq"]) == (1e6, 1e3)


def test_config_with_only_the_older_names_is_left_alone():
    config = {"rope_theta": 5e5, "rope_scaling": {"type": "dynamic", "factor": 2.0}}
    assert with_older_names(config) == config
    assert rotary_scaling(config) == "dynamic"
