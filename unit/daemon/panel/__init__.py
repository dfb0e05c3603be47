"""An open backend, seen as the unit's buttons, lights, buzzer and launcher."""

from unit.daemon.panel._panel import Panel

__all__ = ["Panel"]
