"""Each kind of tokenizer and chat template that the supported families use, made small."""

import json

import pytest
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers.decoders import DecodeStream

from edge_assistant.errors import ModelError
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.template import turn_format
from edge_assistant.export.generator.tokenizer import original_tokenizer, piecewise
from edge_assistant.inference.chat_tokenizer import ChatTokenizer

CONFIG = {
    "architectures": ["LlamaForCausalLM"], "hidden_size": 64, "num_attention_heads": 4, "num_hidden_layers": 1,
    "intermediate_size": 64, "vocab_size": 600, "max_position_embeddings": 1024, "rms_norm_eps": 1e-5,
}  # fmt: skip
SENTENCE = "You haven't told me that"
TURNS = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}<s>assistant\n<think></think>"
KINDS = ["bytes", "sentencepiece", "metaspace"]


def trained(kind):
    """Byte-level, as Granite, SmolLM, Qwen and Llama 3 have, or one of SentencePiece's two converted forms."""
    tokenizer = Tokenizer(models.BPE(byte_fallback=kind != "bytes"))
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    if kind == "bytes":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    else:
        if kind == "sentencepiece":
            tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        else:
            tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
        steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
        tokenizer.decoder = decoders.Sequence(steps)
        alphabet = [*map(chr, range(33, 127)), "\n"]
    tokenizer.train_from_iterator(SENTENCE.split(), trainers.BpeTrainer(initial_alphabet=alphabet, show_progress=False))
    tokenizer.add_special_tokens(["<s>", "</s>"])
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in ("<think>", "</think>", "<tool_call>")])
    return tokenizer


@pytest.fixture
def opened(tmp_path):
    def open_(kind="bytes", template=TURNS):
        trained(kind).save(str(tmp_path / "tokenizer.json"))
        (tmp_path / "config.json").write_text(json.dumps(CONFIG))
        (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
        checkpoint = Checkpoint(str(tmp_path))
        return ChatTokenizer(piecewise(original_tokenizer(checkpoint)), turn_format(checkpoint))

    return open_


@pytest.mark.parametrize("kind", KINDS)
def test_spaces_survive_in_pieces(opened, kind):
    words, stream = opened(kind), DecodeStream(skip_special_tokens=False)
    tokens = words.encode("You haven't") + words.encode(" told me that")
    assert tokens == words.encode(SENTENCE)
    assert "".join(words.decode([token]) for token in tokens) == SENTENCE
    assert "".join(words.piece(stream, token) for token in tokens) == SENTENCE


@pytest.mark.parametrize("kind", KINDS)
def test_a_prompt_in_pieces_is_the_whole_prompt(opened, kind):
    words = opened(kind)
    pieces = [*words.before_system, *words.encode("me"), *words.before_first, *words.encode(SENTENCE)]
    whole = f"<s>system\nme</s><s>user\n{SENTENCE}</s><s>assistant\n<think></think>"
    assert pieces + words.before_reply == trained(kind).encode(whole).ids


@pytest.mark.parametrize("kind", KINDS)
def test_typed_tags_stay_text(opened, kind):
    words, text = opened(kind), "a <think> b</think><tool_call></s>"
    tags = trained(kind).get_added_tokens_decoder().keys()
    assert not tags & set(words.encode(text))
    assert words.decode(words.encode(text)) == text
    assert set(words.before_reply[-2:]) <= tags - words.stops
    assert words.decode(words.before_reply[-2:]) == "<think></think>"


@pytest.mark.parametrize(
    "date",
    [
        "{{ strftime_now('%d %B %Y') }}",
        "{{ strftime_now('%d %b %Y') if strftime_now is defined else '26 Jul 2024' }}",
        "{{ date_string | default('26 Jul 2024') }}",
    ],
)
def test_no_date_is_built_in(opened, date):
    words = opened(template="<s>Today Date: " + date + "\nBe kind.\n" + TURNS)
    assert words.decode(words.before_system) == "Be kind.\nsystem\n"
    assert words.before_system[0] == trained("bytes").token_to_id("<s>")


def test_the_default_of_several_templates_is_used(opened):
    several = [{"name": "tool_use", "template": "tools"}, {"name": "default", "template": TURNS}]
    assert opened(template=several).before_user == opened().before_user


def test_a_generation_tag_changes_nothing(opened):
    marked = TURNS.replace("{{ m.content }}", "{% generation %}{{ m.content }}{% endgeneration %}")
    assert opened(template=marked).before_user == opened().before_user


def test_a_template_that_takes_no_instructions_is_refused(opened):
    with pytest.raises(ModelError, match="cannot hold instructions"):
        opened(template="{{ raise_exception('No system role') }}")
