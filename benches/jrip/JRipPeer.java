import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Random;
import weka.classifiers.rules.JRip;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/**
 * Cross-validates Weka's JRip at its defaults, and prints each dataset as numbers so that another learner
 * can take the same folds. Row i is in fold i mod 10.
 *
 * <p>Arguments: seconds of warm-up, then ARFF files whose last attribute has two classes.
 */
public class JRipPeer {
    static final int FOLDS = 10;
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();

    public static void main(String[] arguments) throws Exception {
        Instances[] datasets = new Instances[arguments.length - 1];
        for (int i = 0; i < datasets.length; i++) {
            datasets[i] = DataSource.read(arguments[i + 1]);
            datasets[i].setClassIndex(datasets[i].numAttributes() - 1);
            datasets[i].randomize(new Random(1));
        }
        long warm = CLOCK.getCurrentThreadCpuTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        for (int i = 0; CLOCK.getCurrentThreadCpuTime() < warm; i++) {
            new JRip().buildClassifier(datasets[i % datasets.length]);
        }
        StringBuilder out = new StringBuilder();
        for (Instances data : datasets) {
            crossValidate(data, out);
            for (int row = 0; row < data.numInstances(); row++) {
                encode(data.instance(row), out);
            }
            out.append('\n');
        }
        System.out.print(out);
    }

    /** Writes the accuracy, and the mean rules (without the default) and CPU seconds of a rule set. */
    static void crossValidate(Instances data, StringBuilder out) throws Exception {
        double right = 0, rules = 0, seconds = 0;
        for (int fold = 0; fold < FOLDS; fold++) {
            Instances training = new Instances(data, 0);
            for (int row = 0; row < data.numInstances(); row++) {
                if (row % FOLDS != fold) training.add(data.instance(row));
            }
            JRip learner = new JRip();
            long start = CLOCK.getCurrentThreadCpuTime();
            learner.buildClassifier(training);
            seconds += (CLOCK.getCurrentThreadCpuTime() - start) / 1e9;
            rules += learner.getRuleset().size() - 1;
            for (int row = fold; row < data.numInstances(); row += FOLDS) {
                if (learner.classifyInstance(data.instance(row)) == data.instance(row).classValue()) right++;
            }
        }
        out.append(right / data.numInstances() + " " + rules / FOLDS + " " + seconds / FOLDS + "\n");
    }

    /** Writes one row, the class last. An attribute with three or more names becomes a 0/1 column for each. */
    static void encode(Instance row, StringBuilder out) {
        for (int column = 0; column < row.numAttributes(); column++) {
            int names = row.attribute(column).numValues();
            if (names < 3) {
                out.append(row.value(column)).append(' ');
                continue;
            }
            for (int name = 0; name < names; name++) {
                out.append(row.isMissing(column) ? "NaN " : row.value(column) == name ? "1 " : "0 ");
            }
        }
        out.append('\n');
    }
}
