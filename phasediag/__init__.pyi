# The public names for type checkers, which cannot follow the imports on first use.

from phasediag.api.boundary import boundary as boundary
from phasediag.api.diagram import diagram as diagram
from phasediag.api.phase_diagram import Diagram as Diagram
from phasediag.api.scan import scan as scan
from phasediag.api.solve import solve as solve
from phasediag.api.solve import stable_states as stable_states
from phasediag.api.state import State as State
from phasediag.errors import AccuracyWarning as AccuracyWarning
from phasediag.errors import ConvergenceError as ConvergenceError
from phasediag.errors import InputError as InputError
from phasediag.model.machine import Machine as Machine
from phasediag.model.network import Network as Network
from phasediag.precise.refine import refine as refine
from phasediag.simulation.draw import draw as draw
from phasediag.trained.locate import locate as locate
from phasediag.verification.along import verify_along as verify_along
from phasediag.verification.verify import verify as verify

__version__: str
