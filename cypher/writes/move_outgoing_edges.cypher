// A merge hands the edges that users made to the node that stays.
MATCH (heir:SceneMem {scene: $scene, id: $heir})
MATCH (:SceneMem {scene: $scene, id: $id})-[r:$($type)]->(other)
WHERE r.family IS NULL OR NOT type(r) IN $own_types
CREATE (heir)-[moved:$($type)]->(other)
SET moved = properties(r)
DELETE r
