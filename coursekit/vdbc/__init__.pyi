from ._estimator import VDBC as VDBC
from ._evaluation import CrossValidation as CrossValidation
from ._evaluation import cross_validate as cross_validate
from ._evaluation import stratified_folds as stratified_folds
from ._metrics import label_score_mauc as label_score_mauc
from ._metrics import mauc as mauc
from ._plots import plot_cells as plot_cells
from ._plots import plot_steps as plot_steps
