package datadogtest

import "net/http"

const writeTool = "create_or_update_llmobs_evaluator"

func (s *Server) mcpHandler() http.Handler { return http.NotFoundHandler() }

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request, _ Faults) { s.mcp.ServeHTTP(w, r) }
