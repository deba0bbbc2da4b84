MATCH (:SceneMem {scene: $scene, id: $id})-[r]-()
WHERE r.family IS NULL OR NOT type(r) IN $own_types
RETURN DISTINCT type(r) AS type
