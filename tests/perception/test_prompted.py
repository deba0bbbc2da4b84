"""OWL-ViT and OWLv2: tiny random ones against Transformers' own way, and the published default."""

import string

import numpy as np
import pytest
from PIL import Image

from scenemem.model.errors import InputError
from scenemem.perception.prompted import DEFAULT_PROMPTED, TEMPLATE
from scenemem.perception.segmenters import load_segmenter

torch = pytest.importorskip("torch", reason="needs the vision extra")
transformers = pytest.importorskip("transformers", reason="needs the vision extra")

IMAGES = list(np.random.default_rng(0).integers(0, 255, (2, 48, 64, 3), np.uint8))


@pytest.fixture(scope="module", params=["OwlViT", "Owlv2"])
def tiny(request, tmp_path_factory):
    def part(name):
        return getattr(transformers, request.param + name)

    letters = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(
        vocab={token: id for id, token in enumerate(tokens)}, merges=[], pad_token="!", model_max_length=24
    )
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = part("Config")(
        text_config=small | {"vocab_size": len(tokens), "max_position_embeddings": 24},
        vision_config=small | {"image_size": 32, "patch_size": 16},
        projection_dim=16,
    )
    torch.manual_seed(0)
    model, folder = part("ForObjectDetection")(config).eval(), tmp_path_factory.mktemp("owl")
    for head in (model.box_head, model.class_head):  # or scores and boxes saturate
        for parameter in head.parameters():
            torch.nn.init.normal_(parameter, std=0.1)
    processor = part("Processor")(part("ImageProcessor")(size={"height": 32, "width": 32}), tokenizer)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder, model, processor


def test_prompts_encoded_once_give_what_the_whole_model_gives(tiny):
    folder, model, processor = tiny
    names = ["mug", "tv stand"]
    segmenter = load_segmenter(folder, prompts=["Mug", "TVStand", "mug"], threshold=0, device="cpu")
    for image, found in zip(IMAGES, segmenter.detect(IMAGES), strict=True):
        with torch.no_grad():
            outputs = model(
                **processor(text=[list(map(TEMPLATE.format, names))], images=image, return_tensors="pt")
            )
        (expected,) = processor.post_process_grounded_object_detection(outputs, 0, [(48, 64)])
        best = expected["scores"].argmax()
        assert found.categories[0] == names[expected["labels"][best]]
        assert found.scores[0] == pytest.approx(expected["scores"][best].item(), abs=1e-5)
        assert found.boxes[0] == pytest.approx(expected["boxes"][best].numpy(), abs=1e-3)
        assert found.vocabulary == segmenter.vocabulary == set(names)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "what to look for"),
        ({"prompts": []}, "must be a list"),
        ({"prompts": "mug"}, "must be a list"),
        ({"prompts": ["mug " * 20]}, "too long"),
        ({"prompts": ["mug"], "weights": "model.pth"}, "Detectron2"),
    ],
)
def test_bad_prompts(tiny, options, message):
    with pytest.raises(InputError, match=message):
        load_segmenter(tiny[0], **options)


def test_the_default_model_finds_what_coco_does_not_name(data_dir):
    try:
        pytest.importorskip("huggingface_hub").hf_hub_download(DEFAULT_PROMPTED, "config.json")
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")
    color = np.array(Image.open(data_dir / "rgbd/7scenes_redkitchen/stride10/frame-000000.color.jpg"))

    (found,) = load_segmenter(prompts=["table", "cabinet", "magazine", "giraffe"]).detect([color])

    assert set(found.categories) == {"table", "cabinet", "magazine"}
