UNWIND $ids AS id
MATCH (n:SceneMem {scene: $scene, id: id})
RETURN id, elementId(n) AS element
