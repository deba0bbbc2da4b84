UNWIND $ids AS id MATCH (o:Object {scene: $scene, id: id}) RETURN 'present' AS status, properties(o) AS thing
UNION ALL
UNWIND $ids AS id MATCH (o:Gone {scene: $scene, id: id}) RETURN 'gone' AS status, properties(o) AS thing
UNION ALL
UNWIND $ids AS id MATCH (o:Held {scene: $scene, id: id}) RETURN 'held' AS status, properties(o) AS thing
