// What is on the thing next to a $place?
MATCH (:Object {scene: $scene, category: $place})-[:CLOSE_BY]->(holder:Object)<-[{family: 'on'}]-(o:Object)
RETURN o.category AS category, holder.category AS holder ORDER BY category
