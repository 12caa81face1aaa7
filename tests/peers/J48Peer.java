import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints, for each ARFF file, J48's accuracy and the nodes of its tree. Row i is tested in fold i mod 10. */
public class J48Peer {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Instances data = new Instances(new FileReader(file));
            data.setClassIndex(data.numAttributes() - 1);
            int rows = data.numInstances(), hits = 0;
            J48 tree = new J48();
            for (int fold = 0; fold < 10; fold++) {
                Instances train = new Instances(data, rows);
                for (int row = 0; row < rows; row++) {
                    if (row % 10 != fold) train.add(data.instance(row));
                }
                tree.buildClassifier(train);
                for (int row = fold; row < rows; row += 10) {
                    if (tree.classifyInstance(data.instance(row)) == data.instance(row).classValue()) hits++;
                }
            }
            tree.buildClassifier(data);
            System.out.println((double) hits / rows + " " + tree.measureTreeSize());
        }
    }
}
