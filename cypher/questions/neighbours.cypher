UNWIND $ids AS id
MATCH (p:Object {scene: $scene, id: id})
MATCH (p)<-[r:CLOSE_BY|CONNECTED_WITH|ABOVE|BELOW]-(o:Object)
WHERE r.family IN $families
RETURN id, properties(o) AS thing ORDER BY id, o.id
