-- name: stored_spans
SELECT subject, detail FROM journal WHERE subject IN :subjects AND subject IS NOT NULL AND kind = 'span_started'
ORDER BY line

-- name: first_event_ids
SELECT wake_id, min(id) FROM events WHERE wake_id IN :wakes GROUP BY wake_id

-- name: drop_spans
DELETE FROM journal WHERE subject IN :subjects AND subject IS NOT NULL AND kind = 'span_started' AND line <> :last
