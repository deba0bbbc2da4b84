"""The public recordings under SCENEMEM_DATA/rgbd, with the options that their files leave to the user."""

REAL_RECORDINGS = {
    "7scenes_redkitchen/stride10": {},
    "7scenes_redkitchen/consecutive60": {},
    "tum_freiburg3_cabinet_keyframes": {},
    "redwood_livingroom1": {"up": "-y"},
    "icl_nuim_livingroom": {"up": "y", "intrinsics": (481.2, -480, 319.5, 239.5), "depth_scale": 5000},
}
