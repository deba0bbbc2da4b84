from scenemem.model.graph import SceneObject


def seen(id, category, box):
    """An object as a memory would report it."""
    center, size, yaw = (box.center, box.size, box.yaw) if box else (None, None, 0.0)
    return SceneObject(id, category, 1.0, {category: 1.0}, center, size, yaw, 1, 0.0, 0.0)
